"""Chooses a layout from what was found and what is pinned. No query runs here."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ..base.binary import STATE_PRECISIONS
from ..base.errors import Refusal
from ..base.words import named, quoted, shown
from ..clickhouse.types import STRING, Scalar, scalars
from ..model.layout import Column, Layout, SketchColumn, ValueColumn
from ..model.plan import Pin, Plan
from ..source.base import Field
from .casts import GUESSES
from .profile import CLOCK, DAY, Profile
from .questions import Question

DEFAULT_PRECISION = 15
SORTED_COLUMNS = 3  # after the day


def check_names(expected: Sequence[str], found: Sequence[str], what: str, whose: str) -> None:
    lacking = [name for name in expected if name not in found]
    extra = [name for name in found if name not in expected]
    if lacking or extra:
        causes = [f"lacks {named(lacking)}"] * bool(lacking)
        causes += [f"also has {named(extra)}"] * bool(extra)
        raise Refusal(
            f"{what} does not have the columns of {whose}: it {' and '.join(causes)}. Export "
            "the same columns, or make a new plan for a new table"
        )


def _value_column(source_field: Field, pin: Pin, profile: Profile) -> ValueColumn:
    name, kind = source_field.name, source_field.type
    if pin.type:
        return ValueColumn(name, pin.type)
    if profile.blank:
        return ValueColumn(name, kind, blank=STRING in scalars(kind))
    for guess in source_field.guessable:
        has_fraction = GUESSES[guess].name in ("Decimal", "Float64")
        if guess in profile.holds and (profile.has_one_spelling or not has_fraction):
            return ValueColumn(name, GUESSES[guess])
    return ValueColumn(name, kind)


def fitted(
    name: str, pin: Pin, precisions: Counter[int], value_types: Counter[str]
) -> SketchColumn:
    """For sketches of these precisions and value types, by how many have each."""
    lowest = min(min(precisions, default=DEFAULT_PRECISION), STATE_PRECISIONS[-1])
    usual = next((kind for kind, _ in value_types.most_common() if kind), "")
    return SketchColumn(
        name, pin.precision or lowest, usual if pin.value_type is None else pin.value_type
    )


def precision_question(column: SketchColumn, pin: Pin, precisions: Counter[int]) -> Question | None:
    """A few strays must not cost all other sketches their detail unasked."""
    total = precisions.total()
    usual = column.precision
    while 100 * sum(count for p, count in precisions.items() if p <= usual) < total:
        usual += 1
    if pin.precision or min(usual, STATE_PRECISIONS[-1]) == column.precision:
        return None
    return Question(
        column.name,
        f"only {precisions[column.precision]:,} of the {total:,} sketches in {quoted(column.name)} "
        f"have precision {column.precision}, and they would lower all others for good. In a plan, "
        f"set precision = {column.precision} to accept that, or precision = "
        f"{min(usual, STATE_PRECISIONS[-1])} to list their rows",
    )


def _day_candidates(columns: Sequence[Column], profiles: Mapping[str, Profile]) -> list[str]:
    """The DATE columns, or else those of times, and of integers or texts that are all days."""
    kinds = {
        column.name: column.type
        for column in columns
        if isinstance(column, ValueColumn) and isinstance(column.type, Scalar)
    }
    others = [
        name
        for name, kind in kinds.items()
        if not profiles[name].blank
        and (CLOCK not in profiles[name].holds if kind.is_time else DAY in profiles[name].holds)
    ]
    return [name for name, kind in kinds.items() if kind.is_date] or others


def _choose_day(
    plan: Plan, columns: Sequence[Column], profiles: Mapping[str, Profile]
) -> tuple[str | None, list[Question]]:
    if plan.day is not None:
        return plan.day or None, []
    candidates = _day_candidates(columns, profiles)
    if len(candidates) > 1:
        text = f"any of {named(candidates)} could be the day; choose one with `day` in a plan"
        return None, [Question(None, text)]
    return next(iter(candidates), None), []


def _sort_key(columns: Sequence[Column], day: str | None) -> Iterator[str]:
    """Sorting changes no result, so a guess at the keys does no harm."""
    yield from [day] if day else []
    keys = [
        column.name
        for column in columns
        if isinstance(column, ValueColumn)
        and isinstance(column.type, Scalar)
        and not (column.is_metric or column.blank or column.name == day)
    ]
    yield from keys[:SORTED_COLUMNS]


def first_layout(
    plan: Plan, fields: Mapping[str, Field], profiles: Mapping[str, Profile]
) -> tuple[Layout, list[Question]]:
    """Its precisions and value types are guesses from a sample, until all sketches are seen."""
    columns: list[Column] = []
    for name, source_field in fields.items():
        pin, profile = plan.pin(name), profiles[name]
        if pin.sketch or (profile.is_sketch and not pin.type):
            precisions = Counter(p for p, _ in profile.sketches.elements())
            value_types = Counter(kind for _, kind in profile.sketches.elements())
            columns.append(fitted(name, pin, precisions, value_types))
        else:
            columns.append(_value_column(source_field, pin, profile))
    day, questions = _choose_day(plan, columns, profiles)
    order_by = tuple(_sort_key(columns, day)) if plan.order_by is None else plan.order_by
    if day and day in profiles and DAY in profiles[day].holds and not plan.pin(day).type:
        # As text, 20260301 would compare with '2026-03-01' and give no rows, with no error.
        columns = [
            ValueColumn(day, GUESSES["Date32"]) if own == ValueColumn(day, STRING) else own
            for own in columns
        ]
    layout = Layout(tuple(columns), day, order_by)
    if layout.has_times:
        layout = replace(layout, time_zone=plan.time_zone)
    _check_choices(layout)
    return layout, questions


def _check_choices(layout: Layout) -> None:
    values = [column.name for column in layout.values]
    for name in filter(None, [layout.day, *layout.order_by]):
        if name not in values:
            raise Refusal(
                f"the plan's day or order_by has {quoted(name)}; choose from {named(values)}"
            )
    kind = layout.day_type
    if layout.day and not (
        kind and (kind.is_date or kind.is_time or kind.is_integer or kind.bare == "String")
    ):
        raise Refusal(
            f"{quoted(layout.day)} cannot be the day; choose a date, a time, or an integer or a "
            "text such as 20260301"
        )


def check_plan_fits_table(plan: Plan, layout: Layout) -> None:
    table = f"the table {quoted(plan.table)}"
    if plan.columns:
        check_names(list(plan.columns), layout.names, table, "the plan")
    differences = []
    if plan.day is not None and plan.day != (layout.day or ""):
        differences.append(f"its day is {quoted(layout.day or '')}")
    if layout.time_zone and plan.time_zone not in (None, layout.time_zone):
        differences.append(f"its days are those of {layout.time_zone}")
    if plan.order_by not in (None, layout.order_by):
        differences.append(f"it is ordered by {named(layout.order_by)}")
    for column in layout.columns:
        pin = plan.pin(column.name)
        if isinstance(column, SketchColumn):
            pinned = replace(
                column,
                precision=pin.precision or column.precision,
                value_type=column.value_type if pin.value_type is None else pin.value_type,
            )
            if pin.type or pinned != column:
                differences.append(
                    f"{quoted(column.name)} has {column.value_type or 'untyped'} sketches of "
                    f"precision {column.precision}"
                )
        elif pin.sketch or pin.type not in (None, column.type):
            differences.append(f"{quoted(column.name)} is {shown(column.declared)}")
    if differences:
        raise Refusal(
            f"the plan does not fit {table}: {'; '.join(differences)}. A table keeps its layout, "
            "so change the plan back, or give it a new table"
        )
