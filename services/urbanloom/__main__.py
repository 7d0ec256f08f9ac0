from urbanloom.cli.main import main

main(prog_name="urbanloom")
