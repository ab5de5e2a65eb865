Route #1: 3 2
Route #2: 4 1
Cost 76.83434040127864
