"""The chat, embedding and reranking models."""

import os

# These libraries report to their makers unless told not to, before they are imported. Only this package imports them.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
