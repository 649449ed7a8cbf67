"""How many secrets are masked, and how much else.

    python benchmarks/masking.py [--show]

A model that had not seen the code wrote `secret_forms.jsonl.gz`: 150 texts with made-up secrets, and 150 with only
look-alikes. It is compressed so that scanners do not take it for a leak. A text counts as masked only if no six
characters in a row of any of its secrets are left.
"""

import argparse
import gzip
import json
import sys
from pathlib import Path

from leadline.bridges.base.secrets import mask

LEAST_MASKED, MOST_WRONG, PIECE = 0.90, 0.05, 6


def leaks(text, secret):
    masked, around = mask(text), text.replace(secret, "\0")
    pieces = (secret[at : at + PIECE] for at in range(max(1, len(secret) - PIECE + 1)))
    return any(piece in masked and piece not in around for piece in pieces)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--show", action="store_true", help="print the texts that went wrong")
    parser.add_argument("cases", nargs="?", type=Path, default=Path(__file__).with_name("secret_forms.jsonl.gz"))
    options = parser.parse_args()
    with gzip.open(options.cases, "rt", encoding="utf-8") as lines:
        cases = [json.loads(line) for line in lines]
    secret, plain = [case for case in cases if case["secrets"]], [case for case in cases if not case["secrets"]]
    missed = [case for case in secret if any(leaks(case["text"], one) for one in case["secrets"])]
    wrong = [case for case in plain if mask(case["text"]) != case["text"]]
    for case in missed + wrong if options.show else []:
        print("missed" if case["secrets"] else "wrong ", repr(mask(case["text"])))
    print(f"Masked {len(secret) - len(missed)} of {len(secret)} (mark {LEAST_MASKED:.0%})")
    print(f"Masked wrongly {len(wrong)} of {len(plain)} (mark {MOST_WRONG:.0%})")
    return len(missed) > (1 - LEAST_MASKED) * len(secret) or len(wrong) > MOST_WRONG * len(plain)


if __name__ == "__main__":
    sys.exit(main())
