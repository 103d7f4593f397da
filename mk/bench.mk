# Speed and scale beside their baselines. BENCH_ARGS names rows; BENCH_ARGS=--help lists them.

.PHONY: bench

bench: $(KREPLAY_BIN) $(VENV_READY) $(TORCH_READY)
	@$(WITH_KREPLAY) PYTHONPATH=tests/perf:tests/github:tests $(VENV)/bin/python -m speed.run $(BENCH_ARGS)
