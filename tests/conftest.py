def pytest_addoption(parser):
    parser.addoption(
        "--engines",
        default="26.5,26.9",
        help="ClickHouse versions. By default, one that sends a column in its own type, and one "
        "that casts it",
    )


def pytest_generate_tests(metafunc):
    if "version" in metafunc.fixturenames:
        metafunc.parametrize("version", metafunc.config.option.engines.split(","), scope="session")
