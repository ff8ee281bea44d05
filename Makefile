PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test lint drill benchmarks dictionary

demo: $(READY)
	$(BIN)/riverwq demo

test: $(READY)
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

drill: $(READY)
	RIVERWQ_DRILL=1 $(BIN)/pytest tests/test_crashes.py tests/test_serving.py

benchmarks: $(READY)
	for name in pipeline reading weka wqi_study accuracy forecasts trends flow report; do $(BIN)/python -m benchmarks.$$name || exit; done

dictionary: $(READY)
	$(BIN)/python -c "from schemas.tables import data_dictionary as page; print(page(), end='')" > docs/data-dictionary.md

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
