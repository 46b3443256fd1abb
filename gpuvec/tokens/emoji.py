"""Emoji, which count as words."""

import re

# Unicode's emoji, without those that are mostly typography: ©, ™, arrows and small bullets. Blocks that hold only
# emoji are taken whole, so that new ones count too.
EMOJI_RANGES = (
    "⌚-⌛ ⌨ ⏏ ⏩-⏳ ⏸-⏺ ☀-☄ ☎ ☑ ☔-☕ ☘ ☝ ☠ ☢-☣ ☦ ☪ ☮-☯ ☸-☺ ♀ ♂ ♈-♓ ♟-♠ ♣ ♥-♦ ♨ ♻ ♾-♿ ⚒-⚗ ⚙ ⚛-⚜ ⚠-⚡ ⚧ ⚪-⚫ ⚰-⚱ "
    "⚽-⚾ ⛄-⛅ ⛈ ⛎-⛏ ⛑ ⛓-⛔ ⛩-⛪ ⛰-⛵ ⛷-⛺ ⛽ ✂ ✅ ✈-✍ ✏ ✒ ✔ ✖ ✝ ✡ ✨ ✳-✴ ❄ ❇ ❌ ❎ ❓-❕ ❗ ❣-❤ ➕-➗ ➰ ➿ "
    "⬛-⬜ ⭐ ⭕ 🀄 🃏 🅰-🅱 🅾-🅿 🆎 🆑-🆚 \U0001f1e6-\U0001f1ff "
    "🈁-🉑 🌀-🙏 🚀-\U0001f6ff 🟠-\U0001f7f0 🤌-🧿 🩰-\U0001faff"
)
_WORD = re.compile(rf"[^\W_]|[{EMOJI_RANGES.replace(' ', '')}]")


def is_word(token: str) -> bool:
    """Whether a token holds a letter, a digit or an emoji. Any other is punctuation."""
    return _WORD.search(token) is not None
