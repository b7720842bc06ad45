from w2h.cli.commands import main

main()
