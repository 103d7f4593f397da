"""Edits that only rename a kernel's variables, and edits that merely look so."""

import re

PAIR = "struct Pair { float a, b; };\n"
SWAPPED = {"a": "b", "b": "a"}


def renamed(text, names):
    return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), text)


RENAMES = {
    "one": ("float a = x[i]; y[i] = a * a;", {"a": "value"}),
    "chained": ("int l1 = i / 2, l2 = i % 2; y[l1] = x[l2];", {"l2": "l1", "l1": "l0"}),
    "swapped": ("float a = x[i], b = x[i + 1]; y[i] = a - b;", SWAPPED),
    "shadowed": ("float a = x[i]; { float a = 2; y[0] = a; } y[i] = a;", {"a": "b"}),
    "beside a macro": ("float a = x[i]; y[i] = a < 0 ? LARGE : a;", {"a": "b"}),
    "beside shared memory": (
        "__shared__ float s[64]; float a = x[i]; s[i] = a; __syncthreads(); y[i] = s[63 - i];",
        {"a": "b"},
    ),
    "unrolled": ("\n#pragma unroll 2\nfor (int n = 0; n < i; n++) y[i] += x[n];", {"n": "m"}),
    "called": ("float a = x[i]; y[i] = sinf(a) + max(a, 2.f);", {"a": "b"}),
}


# In each, the words of head's body correspond one to one to base's, yet mean something else.
NOT_RENAMES = {
    "globals": ("const float a = 1, b = 2;\n", "y[i] = x[i] * a - 2 * b;", SWAPPED),
    "macros": ("#define a 1\n#define b 2\n", "y[i] = x[i] * a - 2 * b;", SWAPPED),
    "enumerators": ("enum { a = 2, b };\n", "y[i] = x[i] * a;", {"a": "b"}),
    "types": ("typedef int a; typedef float b;\n", "const a v = x[i]; y[i] = v;", {"a": "b"}),
    "keywords": ("", "const int v = x[i]; y[i] = v;", {"const": "unsigned"}),
    "operators": ("", "y[i] = i bitand 3;", {"bitand": "bitor"}),
    "truth": ("", "y[i] = x[i] * true;", {"true": "false"}),
    "built-ins": ("", "y[i] = 2 * gridDim .x;", {"gridDim": "clusterDim"}),
    "the warp's size": (
        "",
        "{ int a = 5; y[0] = a; } y[i] = i * warpSize;",
        {"a": "warpSize", "warpSize": "a"},
    ),
    "a hidden built-in": ("", "int a = 5; y[a] = i * warpSize;", {"a": "warpSize"}),
    "functions": ("", "y[i] = 2 * sinf(x[i]);", {"sinf": "cosf"}),
    "their addresses": ("", "float (*f)(float) = & floorf; y[i] = f(x[i]);", {"floorf": "ceilf"}),
    "members": (PAIR, "float a = 1; y[i] = a + ((Pair *)x)[i].a;", {"a": "b"}),
    "members by pointer": (PAIR, "float a = 1; y[i] = a + ((Pair *)x)-> a;", {"a": "b"}),
    "members in a macro": (
        PAIR + "#define GET(p, m) p.m\n",
        "float a = 1; y[i] = a + GET(((Pair *)x)[i], a);",
        {"a": "b"},
    ),
    "members after a macro": (
        PAIR + "#define OF ((Pair *)x)->\n",
        "float a = 1; y[i] = a + OF a;",
        {"a": "b"},
    ),
    "designators": (PAIR, "float a = 1; Pair p = {a: x[i]}; y[i] = a + *(float *)&p;", {"a": "b"}),
    "offsets": (PAIR, "float a = 1; y[i] = a + offsetof(Pair, a);", {"a": "b"}),
    "namespaces": (
        "namespace n { const int a = 1, b = 2; }\n",
        "int a = i; y[a] = n::a;",
        {"a": "b"},
    ),
    "a using-directive": (
        "namespace n { const int a = 2, b = 3; } using namespace n;\n",
        "y[i] = x[i] * a;",
        {"a": "b"},
    ),
    "an inherited member": (
        "struct Mixed { char a; double b; };\n",
        "int a = i; struct S : Mixed { char t[9 * sizeof(a)]; }; y[a] = sizeof(S);",
        {"a": "b"},
    ),
    "caught by a macro": (
        "#define V (a)\n",
        "float a = x[0], b = x[1]; y[i] = V + a / b;",
        SWAPPED,
    ),
    "caught by two macros": (
        "#define W a\n#define V (W)\n",
        "float a = x[0], b = x[1]; y[i] = V + a / b;",
        SWAPPED,
    ),
    "caught by a macro of two meanings": (
        "#if __CUDA_ARCH__\n#define V (a)\n#else\n#define V (1)\n#endif\n",
        "float a = x[0], b = x[1]; y[i] = V + a / b;",
        SWAPPED,
    ),
    "made a string": (
        "#define SIZE(v) sizeof(#v)\n",
        "int a = i; y[a] = SIZE(a);",
        {"a": "long_name"},
    ),
    "in an assertion": ("", "int a = i; assert(a < 9);", {"a": "b"}),
    "pasted": (
        "const int v_a = 1, v_b = 2;\n#define V(n) v_ ## n\n",
        "int a = i; y[a] = V(a);",
        {"a": "b"},
    ),
    "merged": ("", "float a = x[0]; { float b = x[1]; y[i] = a - b; }", {"b": "a"}),
    "in a literal": ("", "int a = i; y[a] = 'a';", {"a": "b"}),
    "a literal's prefix": ("", 'int u = i; y[u] = sizeof(u"x");', {"u": "U"}),
    "in a raw string": ("", 'int a = i; y[a] = sizeof(R"(" a ")");', {"a": "long_name"}),
    "a number's suffix": ("", "int u = i; y[u] = (i - 5u) / 2;", {"u": "l", "5u": "5l"}),
    "to no declaration": ("", "int a = i; y[a] = i * b;", {"b": "c"}),
    "to a keyword": ("", "int a = i; y[a] = 1;", {"a": "class"}),
    "to a header's macro": ("", "int a = i; y[a] = 1;", {"a": "NULL"}),
}
