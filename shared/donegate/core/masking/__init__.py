"""Finds and hides credentials. It does no I/O.

`mask` depends on the object alone. `mask_text` also hides the values that the current `masking_scope` has
learnt, which are those of one goal or request.
"""

from donegate.core.masking.fields import mask_fields
from donegate.core.masking.files import mask_file, mask_values
from donegate.core.masking.known import KnownSecrets, known_secrets, masking_scope, remember
from donegate.core.masking.learning import learn, learn_and_mask, secrets_used_by
from donegate.core.masking.objects import contains_mask, mask
from donegate.core.masking.text import mask_text

__all__ = [
    "KnownSecrets",
    "contains_mask",
    "known_secrets",
    "learn",
    "learn_and_mask",
    "mask",
    "mask_fields",
    "mask_file",
    "mask_text",
    "mask_values",
    "masking_scope",
    "remember",
    "secrets_used_by",
]
