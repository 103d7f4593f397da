"""The cases of every family of instructions, in one list."""

import cases_blackwell
import cases_float
import cases_hopper
import cases_integer
import cases_matrix
import cases_memory
import cases_video
import cases_warp

FAMILIES = [cases_integer, cases_float, cases_memory, cases_warp, cases_matrix, cases_hopper]
FAMILIES += [cases_video, cases_blackwell]
CASES = [case for family in FAMILIES for case in family.CASES]
