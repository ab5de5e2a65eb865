"""A closed tour as a list, which may begin anywhere."""


def starting_at(tour: list[int], place: int) -> list[int]:
    position = tour.index(place)
    return tour[position:] + tour[:position]
