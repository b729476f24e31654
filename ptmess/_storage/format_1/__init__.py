"""Files of release 0.1.0, which mirror its private classes. `migrate` turns their record into that of format 2."""

from ptmess._storage.format_1.record import migrate

__all__ = ["migrate"]
