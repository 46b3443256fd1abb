"""The tokens that join words of one kind: "cats and dogs", "red, green or blue"."""

_COMMAS = ",", "،", "、", "，"
# A language that is not here has its commas alone.
_AND_OR = {
    "ar": "و أو", "bg": "и или", "ca": "i o", "cs": "a nebo", "da": "og eller", "de": "und oder", "el": "και ή",
    "en": "and or", "es": "y e o u", "et": "ja või", "fa": "و یا", "fi": "ja tai", "fr": "et ou", "hi": "और या",
    "hu": "és vagy", "id": "dan atau", "it": "e ed o", "ko": "및 또는", "la": "et aut vel", "lt": "ir ar",
    "lv": "un vai", "nb": "og eller", "nl": "en of", "nn": "og eller", "no": "og eller", "pl": "i oraz lub",
    "pt": "e ou", "ro": "și sau", "ru": "и или", "sk": "a alebo", "sl": "in ali", "sv": "och eller", "tr": "ve veya",
    "uk": "і й та або", "vi": "và hoặc", "ja": "・ と や および 及び または", "th": "และ หรือ",
    "zh": "和 与 與 及 或 以及 或者",
}  # fmt: skip


def joiners(language: str) -> list[str]:
    return [*_COMMAS, *_AND_OR.get(language, "").split()]
