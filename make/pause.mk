.PHONY: pause

pause: build ## Freeze the API server for 60 s, three times, and time the rollback after each
	$(BIN)/trial pause
