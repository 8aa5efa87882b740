$(BUILD)/tests: $(BUILD)/obj/tests/reports/fixtures.o
