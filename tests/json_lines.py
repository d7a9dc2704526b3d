"""Random JSON Lines, and the counts that `json.loads` gives for them."""

import json
from collections import Counter
from unicodedata import normalize

from stream_priors.rules.values import spell_value

TEXTS = ["a", "b", "1", "é", "😀", "\\", '"', '\\"', "a/b", "\n", '", "y": "no', '{"y":1}', "}", "long " * 30]
WORDS = ["null", "true", "false", "NaN", "-Infinity", "0", "1", "-7", "1.0", "2.5", "1e2", "-25E-1", "9007199254740993"]
KEYS = ["y", "y", "y", "a", "a", "b", "text", 'y"', "yy", "a key of more than sixteen bytes", "a key of more than six"]


def random_lines(random, lines, has_lists):
    """A line often has the keys and spaces of the one before, which is what the parser expects."""

    def string(text):
        if form.random() < 0.1 and text.isascii():
            return '"' + "".join(f"\\u{ord(letter):04x}" for letter in text) + '"'
        return json.dumps(text, ensure_ascii=form.random() < 0.5)

    def joined(opener, parts, closer):
        return opener + spaces() + ",".join(spaces() + part + spaces() for part in parts) + closer

    def spaces():
        return form.choice(["", "", "", " ", " ", "\t "])

    def value(depth, may_nest, may_list, is_list=False):
        way = 0 if is_list else form.random() if depth < 4 else 1
        if may_list and way < 0.3:
            return joined("[", [value(depth + 1, may_nest, True) for _ in range(random.randrange(4))], "]")
        if may_nest and way < 0.8:
            return members(depth + 1)
        return " " * (random.random() < 0.05) + (
            string(random.choice(TEXTS)) if form.random() < 0.5 else random.choice(WORDS)
        )

    def members(depth):
        keys = form.choices(KEYS, k=form.randrange(6))
        values = [value(depth, key != "y", has_lists or key not in "yab", has_lists and key == "y") for key in keys]
        return joined(
            "{", [f"{string(key)}{spaces()}:{spaces()}{one}" for key, one in zip(keys, values, strict=True)], "}"
        )

    last = '{"y":0,"a":{"y":0,"b":{"y":0}}}'.replace("0", "[0]" if has_lists else "0")
    forms, text = [random.random() for _ in range(random.choice([1, 3, 100]))], ""
    for _ in range(lines):
        form = type(random)(random.choice(forms))
        text += spaces() + members(0) + random.choice(["\n"] * 8 + ["\r\n", " \n\n"])
    return (random.choice(["", "\ufeff"]) + text + last + random.choice(["", "\n"])).encode()


def found(value, path):
    """The value at `path`, or a flat list of them if lists are in the way."""
    if isinstance(value, list):
        parts = [found(item, path) for item in value]
        return [one for part in parts for one in (part if isinstance(part, list) else [part])]
    return found(value.get(path[0]) if isinstance(value, dict) else None, path[1:]) if path else value


def expected_counts(text, label, has_lists=False):
    """By plain spelling, with None for the missing. Of lists, each item counts."""
    values = [found(json.loads(line), label.split(".")) for line in text.split(b"\n") if line.strip()]
    spellings = map(spell_value, [item for value in values for item in value or ()] if has_lists else values)
    return Counter(spelled and normalize("NFC", spelled) for spelled in spellings)
