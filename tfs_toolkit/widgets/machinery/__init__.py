"""What every explorer is made of.

explorer.py   what an explorer is
controls.py   its sliders and menus
live.py       its home in a notebook
static.py     its home on a web page
packing.py    scenes as a chart's data
offline.py    a chart as a widget that needs no network
"""
