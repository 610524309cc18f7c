"""Matches text, columns and files against huge lists, exactly and fast.

>>> import riddle
>>> names = riddle.List({"Ann": "person", "Oslo": "city"})
>>> names.find_all("Ann left Oslo")[1]
riddle.Match(start=9, end=13, entry='Oslo', label='city')
>>> names.replace_all(["Ann left Oslo", None])
['person left city', None]
"""

from riddle._bloom import BloomFilter, BloomStatistics
from riddle._core import VERSION, Column, Entry, FileMatch, Match, Source
from riddle._errors import Error, InputWarning
from riddle._list import List

__version__ = VERSION
__all__ = [
    "BloomFilter",
    "BloomStatistics",
    "Column",
    "Entry",
    "Error",
    "FileMatch",
    "InputWarning",
    "List",
    "Match",
    "Source",
]
