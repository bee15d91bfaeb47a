from conformer_support import hub, trained, wav  # noqa: F401
from server_support import serve  # noqa: F401
