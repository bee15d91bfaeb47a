from conformer_support import crowded_gpu, hub, trained, wav  # noqa: F401
from server_support import serve  # noqa: F401
