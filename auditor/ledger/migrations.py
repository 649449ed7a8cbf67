"""The ledger's format. A released step is never edited; a change is a new step."""

import sqlite3


def _record_table(name: str) -> list[str]:
    return [
        f"CREATE TABLE {name} (id TEXT PRIMARY KEY, live INTEGER NOT NULL, doc TEXT NOT NULL)",
        f"CREATE INDEX {name}_live ON {name} (live)",
    ]


MIGRATIONS: list[list[str]] = [
    [
        *_record_table("hypotheses"),
        """CREATE INDEX hypotheses_by_agent
            ON hypotheses (iif(json_valid(doc), json_extract(doc, '$.agent'), NULL), live)""",
        *_record_table("tasks"),
        *_record_table("replies"),
        *_record_table("promises"),
        """CREATE TABLE conversations (
            session TEXT PRIMARY KEY, parent TEXT, gap INTEGER, answered INTEGER, seen_at TEXT NOT NULL)""",
        "CREATE INDEX conversations_by_parent ON conversations (parent)",
        """CREATE TABLE calls (
            seq INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT NOT NULL, call TEXT NOT NULL, doc TEXT NOT NULL)""",
        "CREATE INDEX calls_by_session ON calls (session)",
        *_record_table("incidents"),
        """CREATE INDEX incidents_by_hypothesis
            ON incidents (iif(json_valid(doc), json_extract(doc, '$.hypothesis'), NULL), live)""",
        """CREATE INDEX incidents_by_agent
            ON incidents (iif(json_valid(doc), json_extract(doc, '$.agent'), NULL), live)""",
        """CREATE TABLE history (
            seq INTEGER PRIMARY KEY, at TEXT NOT NULL, kind TEXT NOT NULL, actor TEXT NOT NULL,
            hypothesis TEXT NOT NULL, agent TEXT NOT NULL, data TEXT NOT NULL,
            record TEXT NOT NULL, before TEXT NOT NULL, after TEXT NOT NULL, hash TEXT NOT NULL)""",
        "CREATE INDEX history_by_hypothesis ON history (hypothesis, kind)",
        "CREATE INDEX history_by_kind ON history (kind, at)",
        """CREATE TABLE outbox (
            id INTEGER PRIMARY KEY AUTOINCREMENT, route TEXT NOT NULL, message TEXT NOT NULL, state TEXT NOT NULL,
            created_at TEXT NOT NULL, due_at TEXT NOT NULL, attempts INTEGER NOT NULL DEFAULT 0, error TEXT,
            tried_at TEXT)""",
        "CREATE INDEX outbox_by_state ON outbox (route, state)",
        "CREATE TABLE alerts (id INTEGER PRIMARY KEY AUTOINCREMENT, incidents TEXT NOT NULL, decision TEXT)",
        "CREATE TABLE standings (id TEXT PRIMARY KEY, rank INTEGER NOT NULL, code TEXT NOT NULL)",
        "CREATE TABLE episodes (id TEXT PRIMARY KEY, agent TEXT NOT NULL, doc TEXT NOT NULL)",
        "CREATE INDEX episodes_by_agent ON episodes (agent)",
        """CREATE TABLE runs (
            id INTEGER PRIMARY KEY, session INTEGER NOT NULL, agent TEXT NOT NULL, status TEXT NOT NULL,
            stop INTEGER NOT NULL DEFAULT 0, untold INTEGER NOT NULL DEFAULT 0, words TEXT NOT NULL,
            doc TEXT NOT NULL)""",
        "CREATE INDEX runs_by_status ON runs (status)",
        "CREATE INDEX runs_by_session ON runs (session)",
        "CREATE INDEX runs_untold ON runs (untold) WHERE untold = 1",
        """CREATE TABLE steps (
            run INTEGER NOT NULL, number INTEGER NOT NULL, doc TEXT NOT NULL, PRIMARY KEY (run, number))""",
        "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
    ],
    [
        "ALTER TABLE calls ADD COLUMN turn TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE calls ADD COLUMN agent TEXT NOT NULL DEFAULT ''",
        # NULL stays on the calls stored so far, whose acts were never worked out.
        "ALTER TABLE calls ADD COLUMN acts TEXT",
        "ALTER TABLE calls ADD COLUMN at TEXT NOT NULL DEFAULT ''",
        # Their sessions are named agent:ID:REST.
        """UPDATE calls SET
            agent = iif(session LIKE 'agent:%:%', substr(session, 7, instr(substr(session, 7), ':') - 1), 'main'),
            at = coalesce((SELECT seen_at FROM conversations WHERE session = calls.session), '')""",
        "CREATE INDEX calls_by_turn ON calls (session, turn)",
        "CREATE INDEX calls_by_agent ON calls (agent, seq, acts) WHERE acts IS NOT ''",
        "CREATE INDEX calls_by_age ON calls (at, acts)",
        "ALTER TABLE conversations ADD COLUMN gap_turn TEXT",
        """CREATE INDEX replies_disputed ON replies (live)
            WHERE iif(json_valid(doc), json_extract(doc, '$.falseAlarmBy'), NULL) IS NOT NULL""",
        """CREATE TABLE counters (
            day TEXT NOT NULL, agent TEXT NOT NULL, what TEXT NOT NULL, count INTEGER NOT NULL,
            PRIMARY KEY (day, agent, what))""",
        "CREATE TABLE job_runs (job TEXT NOT NULL, at TEXT NOT NULL, instructions TEXT NOT NULL, did TEXT NOT NULL)",
        "CREATE INDEX job_runs_by_job ON job_runs (job)",
        # It serves only while its expression is the very one of `records.in_sight`.
        """CREATE INDEX hypotheses_by_circle ON hypotheses (
            coalesce(iif(json_valid(doc), json_extract(doc, '$.circle'), NULL), 'operators'), live, id)""",
    ],
    [
        """CREATE TABLE deeds (
            seq INTEGER PRIMARY KEY, at TEXT NOT NULL, agent TEXT NOT NULL, chat TEXT NOT NULL, place TEXT NOT NULL,
            job TEXT NOT NULL, run TEXT NOT NULL, state TEXT NOT NULL, doc TEXT NOT NULL)""",
        "CREATE INDEX deeds_by_time ON deeds (at)",
        "CREATE INDEX deeds_by_run ON deeds (run)",
    ],
    [
        """CREATE TABLE turns (
            number INTEGER PRIMARY KEY AUTOINCREMENT, at TEXT NOT NULL, agent TEXT NOT NULL,
            conversation TEXT NOT NULL, place TEXT NOT NULL, job TEXT NOT NULL, session TEXT NOT NULL,
            run TEXT NOT NULL, parent TEXT NOT NULL, ending TEXT NOT NULL, doc TEXT NOT NULL)""",
        "CREATE INDEX turns_by_run ON turns (session, run)",
        "CREATE INDEX turns_by_conversation ON turns (agent, conversation, number, job, parent)",
        "CREATE INDEX turns_by_parent ON turns (parent) WHERE parent != ''",
        "CREATE INDEX turns_with_words ON turns (at) WHERE doc != '{}'",
        """CREATE INDEX calls_of_leadline ON calls (seq) WHERE instr(doc, '"name":"leadline"')""",
        "CREATE INDEX replies_by_run ON replies (iif(json_valid(doc), json_extract(doc, '$.speaker.run'), NULL))",
        "CREATE INDEX promises_by_run ON promises (iif(json_valid(doc), json_extract(doc, '$.speaker.run'), NULL))",
        # Each stored reply, promise and receipt gets the turn that it came from.
        """WITH spoken (at, speaker) AS (
                SELECT json_extract(doc, '$.at'), json_extract(doc, '$.speaker') FROM replies WHERE json_valid(doc)
                UNION ALL
                SELECT json_extract(doc, '$.madeAt'), json_extract(doc, '$.speaker')
                FROM promises WHERE json_valid(doc)),
            known (at, agent, chat, place, job, session, run) AS (
                SELECT at, coalesce(json_extract(speaker, '$.agent'), 'main'), json_extract(speaker, '$.chat.key'),
                    json_extract(speaker, '$.place'), json_extract(speaker, '$.job'),
                    coalesce(json_extract(speaker, '$.session'), ''), json_extract(speaker, '$.run')
                FROM spoken WHERE json_valid(speaker)
                UNION ALL
                SELECT at, agent, nullif(chat, ''), place, nullif(job, ''),
                    coalesce(json_extract(doc, '$.session'), ''), run
                FROM deeds WHERE json_valid(doc) AND run NOT LIKE 'leadline-follow-up-%')
            INSERT INTO turns SELECT NULL, min(at), agent, coalesce('job ' || job, chat, session), coalesce(place, ''),
                coalesce(job, ''), session, run, '', '', '{}'
            FROM known WHERE run != '' AND at IS NOT NULL GROUP BY session, run ORDER BY 2""",
    ],
]


def version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def migrate(db: sqlite3.Connection) -> None:
    db.execute("BEGIN IMMEDIATE")
    # Read under the write lock: another process may just have done the work.
    for number in range(version(db), len(MIGRATIONS)):
        for statement in MIGRATIONS[number]:
            db.execute(statement)
        db.execute(f"PRAGMA user_version = {number + 1}")
    db.execute("COMMIT")
