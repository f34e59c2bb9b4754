"""Column names that fit a shapefile's ten bytes.

A short name depends on the long one alone, so a later step can find a column by either.
"""

from __future__ import annotations

import re
import zlib

LIMIT = 10
_STARTS = {"area_": "ar_", "cover_": "cv_", "share_": "sh_", "input_": "in_", "object_": "ob_"}
TEXTURE_ENDS = {"_glcm_mean": "_gavg", "_glcm_std": "_gstd", "_glcm_entropy": "_gent", "_glcm_homogeneity": "_ghom"}
TEXTURE_ENDS |= {"_glcm_contrast": "_gcon", "_glcm_dissimilarity": "_gdis", "_glcm_asm": "_gasm"}
TEXTURE_ENDS |= {"_glcm_correlation": "_gcor"}
# The first that fits is taken, so `_glcm_mean` comes before `_mean`.
ENDS = TEXTURE_ENDS | {"_mean": "_mean", "_std": "_std", "_min": "_min", "_max": "_max", "_sum": "_sum"}
ENDS |= {"_variance": "_var", "_median": "_med", "_range": "_rng", "_count": "_cnt"}
_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"


def short_name(name: str) -> str:
    """`share_clover` is `sh_clover`. Where letters are lost, a checksum keeps names apart: `sa4k7_mean`."""
    if len(name.encode()) <= LIMIT:
        return name
    start = next((start for start in _STARTS if name.startswith(start)), "")
    end = next((end for end in ENDS if name.endswith(end)), "")
    head, tail = _STARTS.get(start, "") + name[len(start) : len(name) - len(end)], ENDS.get(end, "")
    if len((head + tail).encode()) <= LIMIT:
        return head + tail
    checksum = zlib.crc32(name.encode())
    mark = "".join(_DIGITS[checksum // 36**place % 36] for place in range(3))
    return re.sub(r"[^A-Za-z0-9_]", "", head)[: LIMIT - len(mark + tail)] + mark + tail
