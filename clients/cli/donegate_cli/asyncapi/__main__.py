"""Prints the AsyncAPI document."""

import json

from donegate_cli.asyncapi.document import document

print(json.dumps(document(), indent=1))
