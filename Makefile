PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test lint drill benchmarks dictionary bytecode

demo: $(READY)
	$(BIN)/riverwq demo

test: bytecode
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

drill: bytecode
	RIVERWQ_DRILL=1 $(BIN)/pytest tests/test_crashes.py tests/test_formats.py tests/test_serving.py

benchmarks: bytecode
	for name in pipeline reading weka wqi_study accuracy forecasts trends flow report; do $(BIN)/python -m benchmarks.$$name || exit; done

dictionary: $(READY)
	$(BIN)/python -c "from schemas.tables import data_dictionary as page; print(page(), end='')" > docs/data-dictionary.md

# As pip does for a wheel. Where Python may not write bytecode, each command would otherwise compile the source again.
bytecode: $(READY)
	$(BIN)/python -m compileall -q cli flows tasks riverwq warehouse schemas

$(READY): pyproject.toml constraints.txt .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
