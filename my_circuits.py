"""Your own circuits, as ordinary PennyLane functions. Try: model.ansatz: my_circuits:ladder"""
