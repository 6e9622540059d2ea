.PHONY: lint-workflows

lint: lint-workflows

lint-workflows:
	actionlint=$$(hack/tool.sh actionlint) && "$$actionlint" .github/workflows/*.yaml
