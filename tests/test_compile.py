"""`python -m prpy compile` must reach every kernel, or a lab image would still make its users wait."""

import subprocess
import sys

CHECK = """
import sys
from prpy.__main__ import main
main()
modules = [module for name, module in sys.modules.items() if name.startswith('prpy.')]
kernels = {value for module in modules for value in vars(module).values() if hasattr(value, 'py_func')}
named = [k.py_func.__globals__.get(name) for k in kernels for name in k.py_func.__code__.co_names]
called = {value for value in named if hasattr(value, 'py_func')}
print('missed:', sorted(f'{k.__module__}.{k.__name__}' for k in kernels - called if not k.signatures))
"""


def test_compile_reaches_every_kernel():
    done = subprocess.run([sys.executable, "-c", CHECK, "compile"], capture_output=True, text=True)
    assert done.stdout.endswith("missed: []\n"), done.stdout + done.stderr
