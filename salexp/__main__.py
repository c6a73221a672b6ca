from salexp.cli.main import main

main()
