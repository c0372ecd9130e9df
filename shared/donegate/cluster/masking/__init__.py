"""The one place where secret values are hidden. It does no I/O.

Objects are masked by their structure, so checks see the same object in every process. Text is masked by
its patterns and by the values that this process has seen.
"""

from donegate.cluster.masking.fields import mask_fields
from donegate.cluster.masking.files import mask_file, mask_values
from donegate.cluster.masking.known import masking_scope, remember
from donegate.cluster.masking.objects import contains_mask, learn, learn_and_mask, mask, secrets_used_by
from donegate.cluster.masking.text import mask_text

__all__ = [
    "contains_mask",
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
