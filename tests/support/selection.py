"""Which tests a run has, and which of them stay together on a worker."""

import pytest

from mxstack.testing.groups import GROUPS, OLDEST, REPEATED_ON_THE_OLDEST


def group_of(item):
    """The group of slow tests that the item is in, or None."""
    mark = item.get_closest_marker("full")
    if mark is None:
        return None
    if len(mark.args) != 1 or mark.args[0] not in GROUPS:
        known = ", ".join(GROUPS)
        raise pytest.UsageError(f"{item.nodeid}: the mark `full` takes one of the groups {known}.")
    return mark.args[0]


def is_wanted(item, groups, full):
    group = group_of(item)
    if not groups:
        # That group needs another Python, and so a run of its own.
        return group is None or (full and group != OLDEST)
    if group is None:
        return OLDEST in groups and item.nodeid.startswith(REPEATED_ON_THE_OLDEST)
    return group in groups


def needs_home(item):
    return "home" in item.fixturenames


def schedule(items):
    """Mark the items with xdist's groups, and return them in the order to hand those out.

    Tests on the kept home cannot overlap, so they are one group, which starts first. The rest of
    each file goes to whichever worker is free, unless its tests have groups of their own.
    """
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group("home" if needs_home(item) else item.path.stem))
    return sorted(items, key=needs_home, reverse=True)
