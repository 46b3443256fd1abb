"""The tokeniser's rules once more, as regular expressions over str. Only the word lists are shared."""

import html
import html.entities
import re
import tomllib
import unicodedata
from importlib import resources

from gpuvec.tokens import is_word
from gpuvec.tokens.scanning import SENTENCE, WRAPPED

LISTS = tomllib.loads((resources.files("gpuvec.tokens") / "lists.toml").read_text(encoding="utf-8"))
LINE_END = r"\r\n|\r|\n"


def words(section, key):
    return {form for word in section.get(key, "").split() for form in (word, word.title(), word.upper())}


def kind(character):
    """A letter for each class, so that patterns can speak of classes."""
    category = unicodedata.category(character)
    if character == "\u200b" or category[0] == "Z" or category == "Cc":
        return " "
    if category[0] in "LN":
        return "9" if category[0] == "N" else "A" if category in ("Lu", "Lt") else "a"
    return "m" if category[0] == "M" or category == "Cf" else "e" if is_word(character) else "p"


def kinds(text):
    return "".join(map(kind, text))


def without_markup(text):
    """For tags and entities that are not escaped within one another."""
    name = r"[A-Za-z][A-Za-z0-9:_-]*"
    attribute = rf"""\s*(?>{name})(?:\s*=\s*(?>"[^"<]*"|'[^'<]*'|(?!["'])[^\s<>]*))?"""
    tags = LISTS["tags"]

    def replaced(match):
        if match["entity"]:
            known = match[0][1] == "#" or match[0][1:] in html.entities.html5
            return html.unescape(match[0]) if known else match[0]
        if not match["name"]:
            return " "
        parts = re.findall(attribute, match["attributes"])
        quoted = any(re.match(r"[^=]*=\s*[\"']", part) for part in parts)
        known = any(match["name"] in words(tags, key) for key in ("inline", "block", "hidden", "other"))
        if not quoted and not (all("=" in part for part in parts) and (known or parts or "/" in match[0])):
            return match[0]
        return (
            "" if match["name"] in words(tags, "inline") else "\n\n" if match["name"] in words(tags, "block") else " "
        )

    pattern = (
        r"<!--(?:(?!<!--).)*?-->|<style>(?:(?!<style>).)*?</style>|(?P<entity>&#?[A-Za-z0-9]+;)"
        rf"|</?(?P<name>(?>{name}))(?P<attributes>(?:{attribute})*+)\s*/?\s*>"
    )
    text = re.sub(r"= *(?:\r\n|\r|\n)(?=[a-z])", "", text)
    text = re.sub(pattern, replaced, text, flags=re.DOTALL | re.ASCII)
    return re.sub("[ﬀ-ﬆ]", lambda match: unicodedata.normalize("NFKC", match[0]), re.sub("[\ufeff\ufe0f]", "", text))


def joined(text):
    result = ""
    for part in re.finditer(r"([-‐¬\xad])([\0- ]*)|.", text, re.DOTALL):
        hyphen, rest = part[1], text[part.end() :]
        before, after, lines = kinds(result[-1:]), kinds(rest[:1]), len(re.findall(LINE_END, part[2] or ""))
        following = re.match(r"[aA9m]*", kinds(rest)).end()
        conjunctions = words(LISTS["hyphens"], "conjunctions")
        conjunctions |= words(LISTS["hyphens"], "short_conjunctions") if before == "9" else set()
        if (
            lines
            and re.fullmatch("[aA9m][aA9]" if lines == 1 else "[aA9m]a", before + after)
            and not re.search(r"[A-Za-z][0-9]+\Z", result)
            and not (after == "a" and rest[:following] in conjunctions)
        ):
            result += "" if hyphen == "\xad" else "-" if "9" in before + after else "\xad"
        else:
            result += part[0].removeprefix("\xad")
    return result


def word_end(text, classes, start, own):
    at = start
    while True:
        run = re.compile("[aA9m]+").match(classes, at)
        at = run.end()
        joiner, pair = text[at], classes[at - 1] + classes[at + 1]
        if (
            not {
                ".": pair[1] != "A" or (len(run[0]) == 1 and (pair[0] == "A" or text[at + 2] == ".")),
                ",": pair == "99",
                "&": pair == "AA",
            }.get(joiner, joiner in "-‐‑'’_·׳״")
            or pair[1] not in "aA9"
        ):
            break
        word = text[start:at]
        if joiner in "'’" and (word != "O" if own.get("elides_freely") else word in words(own, "elisions")):
            return at + 1
        if joiner in "-‐‑'’":
            end = at
            while text[end] in "-‐‑'’" and classes[end + 1] in "aA9":
                end = re.compile("[aA9m]+").match(classes, end + 1).end()
            tail = re.split("[-‐‑'’]", text[at + 1 : end])
            if len(tail) <= 3 and {*tail} <= words(own, "enclitics") and text[start:end] not in words(own, "whole"):
                break
        at += 1
    return max(address_end(text, classes, start, at), at + len(signs(text[start:at], text[at:], classes[at:])))


def address_end(text, classes, start, stop):
    word, rest = text[start:stop], text[stop:]
    has_scheme = rest.startswith("://")
    has_path = rest[0] == "/" and "." in word and word.rpartition(".")[2] in words(LISTS["addresses"], "domains")
    if has_scheme and classes[stop + 3] not in "aA9":
        return stop
    if has_scheme or has_path or re.match(r"(?i:www)\.[A-Za-z0-9]", text[start:]):
        end, depth = stop, 0
        for at in range(stop, len(text)):
            depth += (text[at] in "([") - (text[at] in ")]")
            if classes[at] not in "aA9m" and (depth < 0 or not "!" <= text[at] <= "~" or text[at] in '<>"`{}|\\^'):
                return end
            if classes[at] in "aA9m" or text[at] in ")]/=":
                end = at + 1
    mail = re.match(r"(?:[-.+_%]?[a-z0-9]){0,32}@((?>[a-z0-9](?:[-.]?[a-z0-9])*))", rest, re.IGNORECASE | re.ASCII)
    return stop + mail.end() if mail and "." in mail[1] and mail[1][-1].isalpha() else stop


def signs(word, rest, classes):
    sign = re.match(r"\+{1,3}|[-−#⁺⁻]|", rest)[0]
    if not sign or not re.match("[A-Za-z]", word):
        return ""
    alone, numbered = classes[len(sign)] not in "aA9m" and rest[len(sign)] != sign[0], word[-1] in "0123456789"
    if sign == "#":
        kept = len(word) == 1 and classes[1] not in "aA9m"
    elif sign[0] == "+":
        kept = (
            alone
            or (numbered and len(word.encode()) > 2 and classes[len(sign)] == "A")
            or (len(word), sign) == (1, "++")
        )
    elif sign == "-" and not numbered:
        follows = re.match(r"- +([A-Za-z]*)", rest)
        conjunctions = words(LISTS["hyphens"], "conjunctions") | words(LISTS["hyphens"], "short_conjunctions")
        noun = follows and classes[follows.start(1)] == "a" and follows[1] not in conjunctions
        kept = re.fullmatch("[A-Z]{2,4}", word) and (rest[1] in "/)." or noun)
    else:
        kept = alone or sign in "⁺⁻"
    return sign if kept else ""


def spans(text, own):
    classes, at = kinds(text), 0
    while match := re.compile("[^ m]").search(classes, at):
        start, at = match.span()
        if match[0] in "aA9":
            at = word_end(text, classes, start, own)
        elif match[0] == "e":
            at = re.compile("[🇦-🇿]{1,2}|.(?:[🏻-🏿]|\u200d[❤🌀-🧿])*").match(text, start).end()
        yield start, at


def after_word(word, is_part, own):
    """Before which classes of token a full stop after `word` ends no sentence."""
    common, last = LISTS["languages"]["all"], kind(word[-1])
    if last == "9":
        return "aA9ep" if own.get("ordinals") and len(word.encode()) <= 2 else ""
    if kinds(word) == "A":
        return "aA9ep"
    if word[-2:-1] == "." or (is_part and len(word) == 1):
        return "a9" if last == "a" and word[-1] in words(common, "closing") else "aA9ep"
    for section in own, common:
        for key, classes in ("references", "9"), ("abbreviations", "a9"), ("titles", "aA9ep"):
            if word in words(section, key):
                return classes
    return "a9" if is_part else ""


def tokens(text, language, line_end):
    """Each (token, whether it opens a sentence)."""
    own, lines_needed = LISTS["languages"].get(language, {}), 2 if line_end == WRAPPED else 1
    text = joined(without_markup(text)) + "\0\0\0"
    found, inside_before, previous, previous_stop, part = [], "aA9ep", "", 0, -1
    for start, stop in spans(text, own):
        token, first = text[start:stop], kind(text[start])
        opens = not found or len(re.findall(LINE_END, text[previous_stop:start])) >= lines_needed
        touches = start == previous_stop and not opens
        if opens:
            inside_before, previous = "aA9ep", "a"
        if token == "." and touches and kind(previous[0]) in "aA9":
            is_part = start - len(previous) == part
            inside_before = after_word(previous, is_part, own)
            series = not (is_part and inside_before == "a9") and re.compile("( *)[aA]{1,3}").match(kinds(text), stop)
            part = -1
            if (
                series
                and len(previous) == 1
                and previous.isalpha()
                and previous < "\u1100"
                and text[series.end()] == "."
            ):
                part = series.end(1) if len(re.findall(LINE_END, text[stop : series.end(1)])) < lines_needed else -1
            inside_before = "aA9ep" if part >= 0 else inside_before
        elif token in (".", "…"):
            inside_before = "a9" if token == "…" or previous in (".", "…") else ""
        elif token in ("!", "?"):
            inside_before = ""
        elif touches and first == "p" and (token in "\"'" or unicodedata.category(token) in ("Pe", "Pf", "Pi")):
            inside_before = "a9" if previous in ("!", "?") else inside_before
        elif first != "e":
            glued = touches and previous in (".", "…") and first in "a9"
            opens |= line_end != SENTENCE and not (first in inside_before or token in (",", ";", ":") or glued)
            inside_before = "aA9ep"
        found.append((token, opens))
        previous, previous_stop = token, stop
    return found
