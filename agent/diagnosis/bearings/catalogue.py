"""Bearings whose inner geometry has a source."""

from agent.diagnosis.bearings.geometry import from_geometry

# As the authors of public datasets give them. Makers differ inside one designation, mostly by under 1% in the rates.
CATALOGUE = {
    "6203": from_geometry(8, 6.77, 28.50),  # Sehri and Dumond 2023, doi:10.17632/y2px5tg92h.5
    "6204": from_geometry(8, 7.94, 34.57),  # Lee, Kim and Kim 2024, doi:10.1016/j.dib.2024.110940
    "6205": from_geometry(9, 7.94, 39.04),  # Chen et al. 2026, doi:10.1016/j.dib.2026.112583
    # Thuan and Hong 2023, doi:10.17632/cbv7jyx4p9.3; the pitch is the mean of the bore and the outside diameter
    "6206": from_geometry(9, 9.0, 46.0),
    "6207": from_geometry(9, 11.0, 53.5),
    "6208": from_geometry(9, 12.0, 60.0),
    "30204": from_geometry(15, 6.20, 35.8, 12.6),  # Lee, Kim and Kim 2024
    "N204": from_geometry(11, 7.50, 34.0),  # Lee, Kim and Kim 2024
    "NJ204": from_geometry(11, 7.50, 34.0),  # Lee, Kim and Kim 2024
    "ER10K": from_geometry(8, 0.3125, 1.319),  # PHM Society 2009 data challenge
    "ER16K": from_geometry(9, 7.94, 38.52),  # Huang and Baddour 2018, doi:10.17632/v43hmbwxpm.2
    "UER204": from_geometry(8, 7.92, 34.55),  # Wang et al. 2020, doi:10.1109/TR.2018.2882682
    "ZA2115": from_geometry(16, 0.331, 2.815, 15.17),  # Qiu, Lee, Lin and Yu 2006, J. Sound Vib. 289
}
