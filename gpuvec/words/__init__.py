"""What a word is in a language: its normal form, its tag, and whether it is a function word."""
