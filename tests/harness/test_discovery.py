def test_a_plugin_with_no_gate_file_gets_the_standard_gates_under_its_own_name(campaign):
    campaign.standard_gates()
    campaign.lever("first")
    campaign.lever("second", gain=0.5)
    campaign.write("gates/test_first.py", "# to be written")
    campaign.run("-k", "first").assert_outcomes(passed=3, deselected=3)
    assert campaign.verdicts() == {"first": "win"}
    assert campaign.rows()["first"]["hypothesis"] == "The first idea."


def test_a_gate_file_claims_the_lever_that_it_tests_but_not_one_that_both_arms_share(campaign):
    campaign.standard_gates()
    campaign.lever("base")
    campaign.lever("top")
    head = "from levers.base import Base\nfrom levers.top import Top"
    campaign.gate("stacked", "Base(), Top()", head=head, baseline="Toy(Base())")
    campaign.run("gates/test_standard.py")
    assert campaign.verdicts() == {"base": "win"}


def test_with_no_plugins_the_standard_gates_add_no_tests(campaign):
    campaign.standard_gates()
    campaign.gate("good")
    campaign.run().assert_outcomes(passed=3)


def test_an_installed_package_offers_a_lever_through_its_entry_point(campaign, monkeypatch):
    campaign.standard_gates()
    campaign.lever("guest")
    campaign.write("site/guest-1.dist-info/METADATA", "Name: guest\nVersion: 1\n")
    campaign.write(
        "site/guest-1.dist-info/entry_points.txt", "[levergate.levers]\nvisitor = guest:Guest"
    )
    (campaign.root / "levers" / "guest.py").rename(campaign.root / "site" / "guest.py")
    monkeypatch.setenv("PYTHONPATH", str(campaign.root / "site"))
    campaign.run()
    assert campaign.verdicts() == {"visitor": "win"}
