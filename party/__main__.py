from party.cli import main

main()
