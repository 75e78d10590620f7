"""The two classes that every stress data set shares."""

CALM, STRESS = 0, 1
TARGET_NAMES = ("calm", "stress")
