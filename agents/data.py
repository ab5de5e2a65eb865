"""A dataset, divided into the instances to train on and those that are held out to validate."""

import hashlib
import json
from typing import NamedTuple

import numpy as np

from co_gym.capabilities import Augments, Sketches
from co_gym.evaluation.validation import validation_count
from co_gym.instances.augmented import FEW, Augmentation, Augmented
from co_gym.instances.blocks import Contents
from co_gym.instances.sources import Stored
from co_gym.problem import Instance, Problem, rules_of
from co_gym.support.streams import stream

HELD_OUT_SHARE = 0.2


class Split(NamedTuple):
    training: Augmented
    held_out: Contents
    validation: Contents
    """The held-out instances and, where they are few and can be recombined, mixtures of them."""
    seen: Contents
    """Some of the training instances, on which an agent that overfits does better."""


def split(contents: Contents, problem: Problem, as_points: bool, augment: Augmentation) -> Split:
    """The division is the same for every seed. A single instance has to serve for both parts."""
    whole = Stored(contents, lambda instance: playable(problem, instance, as_points, mixed=True))
    order = stream(0, "validation").permutation(len(whole))
    count = min(validation_count(whole.sizes[1]), max(1, round(HELD_OUT_SHARE * len(whole))))
    seen = count
    if len(whole) >= FEW:  # seldom memorised, so measuring that should cost no extra time
        seen, count = count // 4, count - count // 4
    rest = order[count:] if len(order) > 1 else order
    training = Augmented(whole.contents.take(np.sort(rest)), lambda instance: instance, augment)
    held_out = whole.contents.take(order[:count])
    validation = _topped_up(held_out, problem) if augment in ("auto", "recombine") else held_out
    return Split(training, held_out, validation, whole.contents.take(rest[:seen]))


def _topped_up(held_out: Contents, problem: Problem) -> Contents:
    """On a few dozen instances, chance would pick the best checkpoint. Stored references are left
    alone, since the mixtures' would be of another kind."""
    count, rng = len(held_out.places), stream(1, "validation")
    stored = any(held_out.details_at(index).reference is not None for index in range(count))
    if stored or count < 2 or not isinstance(problem, Augments):
        return held_out
    mixtures, source = [], Stored(held_out, lambda one: one)
    for _ in range(validation_count(int(held_out.sizes.max())) - count):
        first, second = map(source.playable, rng.choice(count, 2, False))
        if (mixture := problem.recombined(first, second, rng)) is not first:
            mixtures.append(mixture)
    return Contents.joined([held_out, Contents.of(mixtures)]) if mixtures else held_out


def playable(
    problem: Problem, instance: Instance, as_points: bool, mixed: bool = False
) -> Instance:
    """An instance as an agent of `problem` meets it, which may be one that reads points. With
    `mixed`, it can share a batch with any other of its dataset."""
    adopted = problem.acting_on(instance)
    if not isinstance(own := adopted.problem, Sketches):
        return adopted
    adopted = own.guarded(adopted, always=mixed)
    return own.sketched(adopted) if as_points and not hasattr(adopted.data, "sketch") else adopted


def fingerprint(contents: Contents) -> str:
    """It changes with any instance's numbers, rules, solution or place in the order."""
    digest = hashlib.sha256()
    for rules in sorted({f"{one.problem.name} {rules_of(one.problem)}" for one in contents.blocks}):
        digest.update(rules.encode())
    for index, (number, row) in enumerate(contents.places.tolist()):
        for _, array in sorted(vars(contents.blocks[number].arrays).items()):
            digest.update(array[row].tobytes())
        digest.update(json.dumps(contents.details_at(index).solution).encode())
    return digest.hexdigest()
