-include local.mk
NINEFOLD ?= ninefold
# The Python that Ninefold is installed in, which has the SDK. The package called "ninefold" on
# the public index is not this one.
NINEFOLD_PYTHON ?= python3

.PHONY: bot run check dist lint clean

bot: export LAUNCH = exec $(NINEFOLD_PYTHON) "$$(dirname "$$0")/bot.py" "$$@"
bot:
	@$(NINEFOLD_PYTHON) -c 'from ninefold import run' || { \
		echo "Set NINEFOLD_PYTHON in local.mk to the Python that has Ninefold." >&2; exit 1; }
	printf '#!/bin/sh\n%s\n' "$$LAUNCH" > bot
	chmod +x bot

run: bot
ifdef NINEFOLD_TOKEN
	./bot
else
	$(NINEFOLD) match grpc:./bot house:random --games 10
endif

check: bot
	$(NINEFOLD) check grpc:./bot

dist:
	rm -rf dist
	mkdir dist
	cp *.py dist/

lint:
	$(NINEFOLD_PYTHON) -W error -m py_compile *.py

clean:
	rm -rf bot dist __pycache__
