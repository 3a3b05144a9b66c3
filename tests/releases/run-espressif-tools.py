"""Runs Espressif's command lines in one process, since each start takes a second.

The argument is JSON: a list of [tool, argument, ...]. Prints what each one printed, as JSON.
"""

import contextlib
import io
import json
import sys

import espsecure
import esptool

TOOLS = {"esptool": esptool, "espsecure": espsecure}

outputs = []
for tool, *arguments in json.loads(sys.argv[1]):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        TOOLS[tool].main(arguments)
    outputs.append(output.getvalue())
print(json.dumps(outputs))
