from w2h.cli import main

main()
