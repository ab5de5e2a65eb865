"""Made-up days of one courier, as folders of CSV files: `python examples/make_requests.py`."""

from pathlib import Path

import co_gym

SIDE_KM, OPENS = 15, 10


def clock(hours):
    minutes, seconds = divmod(round(3600 * (OPENS + hours)), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"


def write_days(folder, count, seed, city=0, size=60):
    """Generated days of one city, which is 15 km across. Read them with speed=15 and radius=7.5."""
    days = co_gym.Dataset.generate(
        "dynamic-routing", size, count, seed, distribution="city", city=city
    )
    Path(folder).mkdir(parents=True, exist_ok=True)
    for number, day in enumerate(days, 1):
        rows = ["name,x,y,release,deadline,prize", f"depot,7.5,7.5,{clock(0)},{clock(6)},"]
        for order, (x, y, release, deadline, prize) in enumerate(day.data.requests, 1):
            place = f"{SIDE_KM * x:.2f},{SIDE_KM * y:.2f}"
            rows.append(
                f"order {order},{place},{clock(release)},{clock(deadline)},{10 * prize:.2f}"
            )
        (Path(folder) / f"day-{number:04}.csv").write_text("\n".join(rows) + "\n")


if __name__ == "__main__":
    write_days("requests", 200, seed=1)
    write_days("new-requests", 50, seed=2)
