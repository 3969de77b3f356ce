"""Run with -c. It takes the other modules' text from the host, since Python cannot open files in an app's archive."""

import sys

# -c puts the current folder first on the path.
sys.path[:] = [path for path in sys.path if path]

import json  # noqa: E402
import marshal  # noqa: E402
from types import ModuleType  # noqa: E402

setup = json.loads(sys.stdin.buffer.readline())
compiled = setup.pop("compiled", None)
# Python may have been upgraded since the host had the modules compiled.
bytecode = compiled["code"] if compiled and compiled["python"] == sys.version else {}
for name, source in setup.pop("modules").items():
    module = sys.modules[name] = ModuleType(name)
    vars(module)["__holdpoint__"] = True
    if name in bytecode:
        exec(marshal.loads(bytes.fromhex(bytecode[name])), vars(module))
    else:
        exec(compile(source, f"<holdpoint {name}>", "exec"), vars(module))
module.main(setup)
