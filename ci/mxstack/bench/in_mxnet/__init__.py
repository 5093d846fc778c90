"""The benchmark code that runs in a worker process, with MXNet loaded."""

import logging
import os

# Both libraries report their use to their makers by default, and read these as they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# The exporter and the quantizer give advice on every model.
logging.disable(logging.WARNING)
