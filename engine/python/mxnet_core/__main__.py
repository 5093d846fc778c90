import sys

from mxnet_core._command import main

sys.exit(main())
