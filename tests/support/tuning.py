"""Kernels whose cost can be set, and tuning searches made of them."""

from support.captures import kernel, launch, schedule

ENDLESS = """
template <int N, class T> struct Tree {
  static const int size = Tree<N - 1, T *>::size + Tree<N - 1, Tree<0, T>>::size; };
template <class T> struct Tree<0, T> { static const int size = 1; };
"""


def spin(rounds, result="x[i] + 1"):
    """A kernel body that takes time in proportion to `rounds`, which its result does not show."""
    return (
        f'float v = x[i]; _Pragma("unroll 1") for (int n = 0; n < {rounds}; n++) v = v * 0.5f + 1;'
        f" y[i] = v == -7 ? 0 : {result};"
    )


def search(**changes):
    """Twelve candidates, of which c03 is the quickest. A keyword gives one another body."""
    records = []
    for n in range(12):
        name = f"c{n:02}"
        body = changes.get(name, spin(20 if n == 3 else 100 + 20 * n))
        records.append(kernel(name, body, prelude=ENDLESS))
        records.append(schedule(launch(name, "y", "x"), name=name, search="tune"))
    return records


NEVER_COMPILES = "y[i] = Tree<%d, int>::size;"
THREE_BAD = {"c01": NEVER_COMPILES % 40, "c05": NEVER_COMPILES % 41, "c08": spin(1, "x[i] + 2")}
