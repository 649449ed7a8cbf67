import random

import pytest

from leadline.bridges.base.secrets import MASK, mask, mask_all, secrets_in

PASSWORD, KEY = "Tr0ub4dor-x9", "q7Zk2Lm9Xw4Rb8Nc1Vt6Hy3J"
# The tokens are put together here, so that no scanner takes this file for a leak.
TOKENS = [
    "ghp_" + "aB3d" * 9,
    "AKIA" + "Q7ZK2LM9XW4RB8NC",
    "SG." + "aB3d_" * 4 + "xy." + "Zk2Lm9X" * 6 + "q",
    "MTk4NjIyNDgzNDcxOTI1MjQ4" + ".Cl2FMQ." + "ZnCjm1XVW7vRze4b7Cq4se7kKWs",
    "0f3a9c1e" * 4 + "-us14",
    "ya29." + "a0AfH6SMBx3" * 5,
    "sk-ant-api03-" + KEY,
    "123456789:" + "AAH" + KEY + "k2Lm9Xw4",
    "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxMjM0In0." + KEY,
    "4111 1111 1111 1111",
]
HIDDEN = [
    *(("see {} there", token) for token in TOKENS),
    ("curl -u admin:{} https://example.com", PASSWORD),
    ("curl -sSu 'admin:{}' https://example.com", "two words&more"),
    ("curl -u {}: https://example.com", KEY),
    ("sh c.sh -u admin:{}", PASSWORD),
    ("mysql -h db -uroot -p{} shop", "nodigits"),
    ("sshpass -p '{}' ssh me@host", "a b c"),
    ("redis-cli -h db -a {} ping", "swordfish"),
    ("docker login -u me -p {} registry", PASSWORD),
    ("echo {} | sudo -S reboot", PASSWORD),
    ("echo 'deploy:{}' | chpasswd", PASSWORD),
    ("openssl rsa -passin pass:{} -in k", PASSWORD),
    ("tool --password {} run", "swordfish"),
    ("aws configure set aws_secret_access_key {}", KEY + "/" + KEY[:15]),
    ("DB_PASS={} make", "swordfish"),
    ("MYSQL_PWD={}", "ab&cd@ef"),
    ("export ENCRYPTION_KEY={}", KEY),
    ("SECRET_KEY_BASE={}", "0f3a9c1e" * 8),
    ('{{"password": "{}"}}', "NoDigits"),
    ('{{\\"password\\":\\"{}\\"}}', "NoDigits"),
    ("password: {}\nuser: me", "Ab12!x#9(z"),
    ("db:\n  password: {}\n", "swordfish"),
    ("- name: DB_PASSWORD\n  value: {}", PASSWORD),
    ("<password>{}</password>", "swordfish"),
    ("Server=db;Password={};Database=shop", PASSWORD),
    ("**Password:** {}", PASSWORD),
    ("The password for the router is {}.", PASSWORD),
    ("Passwort: {}", PASSWORD),
    ("Пароль от почты: {}", PASSWORD),
    ("密码是{}，请保存", PASSWORD),
    ("ALTER USER me WITH PASSWORD '{}';", "swordfish"),
    ("CREATE USER me IDENTIFIED BY '{}';", "swordfish"),
    ("smtp.login('me@example.com', '{}')", "abcd efgh ijkl mnop"),
    ("machine example.com login me password {}", PASSWORD),
    ("https://chat.example.com/services/T0123/B0456/{}", KEY),
    ("https://example.com/api/webhooks/123456789012345678/{}", KEY),
    ("https://{}@example.com/repo.git", KEY),
    ("postgres://me:{}@db:5432/shop", "p@ss&word"),
    ("https://example.com/a?token={}&page=2", KEY),
    ("Cookie: theme=dark; sid={}", KEY),
    ("-H 'Authorization: Basic {}'", "dXNlcjpwYXNz"),
    ("-H 'X-Api-Key: {}'", KEY),
    ('{{"auths": {{"r": {{"auth": "{}"}}}}}}', "dXNlcjpwYXNzd29yZDEy"),
]
KEPT = [
    "commit 3f786850e387550fdab836ed7e6dc881de23001b and 550e8400-e29b-41d4-a716-446655440000",
    "password = request.form['password']",
    "connect(user=user, password=password, token=self.token)",
    "def login(password: str, api_key: Optional[str] = None):",
    "DB_PASSWORD=${DB_PASSWORD} API_KEY=$KEY TOKEN=<your-token> SECRET=your_secret_here",
    "mysql -p shop && mkdir -p build && ssh -p 2222 host && docker run -p 80:80 -u 1000:1000 nginx",
    "curl -u $USER:$PASS https://example.com:8443/a@b",
    "--- PASS: TestLogin2 (0.01s)",
    "max_tokens=4096 token_count: 12 PWD=/srv/app password_file=/run/secrets/db",
    "I changed the password. The password is incorrect, and the token is expired.",
    '{"error": "invalid password", "password": "Password is required", "key": "user:1234:profile"}',
    "git@example.com:me/repo.git ssh://git@example.com/repo https://example.com/@someone",
    '"integrity": "sha512-' + "aB3dZk2L" * 10 + 'q7Zk2L=="',
    "npm_config_userconfig=x sk-learn-compatible-models-2 order 1234 5678 9012 3456",
    "sessionKey: agent:main:telegram:group:-1001234567890",
]


@pytest.mark.parametrize(("form", "secret"), HIDDEN)
def test_a_secret_is_masked_and_the_text_around_it_is_kept(form, secret):
    masked = mask(form.format(secret))

    assert masked == form.format(MASK)
    assert mask(masked) == masked
    assert secrets_in(form.format(secret)) == [secret]


@pytest.mark.parametrize("text", KEPT)
def test_what_only_looks_like_a_secret_is_kept(text):
    assert mask(text) == text


def test_a_key_names_its_value_and_spared_keys_are_left():
    value = {"login": {"password": "swordfish", "user": "me"}, "id": f"DB_PASS={PASSWORD}", "tokens": "1200"}

    assert mask_all(value, ("id",)) == value | {"login": {"password": MASK, "user": "me"}}


def test_masking_twice_changes_nothing_more():
    chance = random.Random(7)
    lines = [form.format(secret) for form, secret in HIDDEN] + KEPT
    for _ in range(300):
        masked = mask(chance.choice(["\n", " && ", " "]).join(chance.sample(lines, 3)))
        assert mask(masked) == masked
