"""Makes NVS images with Espressif's generator: a line of JSON in, a line of base64 out.

Secrets arrive on standard input, so they are in no argument and no temporary file.
"""

import base64
import io
import json
import sys

from esp_idf_nvs_partition_gen import nvs_partition_gen as generator

PAGE_BYTES = 4096


def make_image(size, namespace, strings, key=None):
    image = io.BytesIO()
    # The generator adds the page that NVS keeps in reserve.
    with generator.nvs_open(
        image, size - PAGE_BYTES, generator.Page.VERSION2, is_encrypt=key is not None, key=key
    ) as nvs:
        generator.write_entry(nvs, namespace, "namespace", "", "")
        for name, value in strings.items():
            generator.write_entry(nvs, name, "data", "string", value)
    return image.getvalue()


def check_generator():
    """A release that measures strings in characters would spoil an SSID that is not ASCII."""
    image = make_image(3 * PAGE_BYTES, "check", {"text": "\u00e9"})
    stored_size = image[image.index(b"text\0") + 16]
    if stored_size != len("\u00e9\0".encode()):
        sys.exit("This esp-idf-nvs-partition-gen miscounts text that is not ASCII.")


def main():
    answers, sys.stdout = sys.stdout, sys.stderr
    check_generator()
    print("ready", file=answers, flush=True)
    for line in sys.stdin.buffer:
        request = json.loads(line)
        key = bytes.fromhex(request["keyHex"]) if "keyHex" in request else None
        image = make_image(request["sizeBytes"], request["namespace"], request["strings"], key)
        print(base64.b64encode(image).decode(), file=answers, flush=True)


main()
