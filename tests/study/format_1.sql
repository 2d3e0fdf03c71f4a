PRAGMA application_id = 1701270356;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE aliases (fingerprint TEXT PRIMARY KEY, same_as TEXT NOT NULL);
CREATE TABLE fronts (
        run INTEGER NOT NULL REFERENCES runs, evaluations REAL,
        objectives INTEGER NOT NULL, points BLOB NOT NULL);
INSERT INTO "fronts" VALUES(5,10.0,2,X'00000000000008400000000000000840');
INSERT INTO "fronts" VALUES(5,20.0,2,X'000000000000F03F00000000000000400000000000000040000000000000F03F');
INSERT INTO "fronts" VALUES(7,10.0,2,X'00000000000008400000000000000840');
INSERT INTO "fronts" VALUES(7,20.0,2,X'000000000000F03F00000000000000400000000000000040000000000000F03F');
CREATE TABLE plans (id INTEGER PRIMARY KEY, plan TEXT NOT NULL UNIQUE);
INSERT INTO "plans" VALUES(1,'{"algorithms": [{"name": "CHC", "fingerprint": "625cb7067ba867ba85aa9201ac7e77cc8054a1d83f17b5d9da0950ec7570b816", "description": "CHC(population=50, crossover=BLX(alpha=0.5), mating=IncestPrevention(bits=30), restart=Restart(keep=1), children=1, stall=''no_mating'')", "budget": null, "accuracy": null, "floor": null}, {"name": "Generational", "fingerprint": "1c441120196bec9bbab4ef6df42a417a900f0f8bf2b198349fcc1ec81fe8eafd", "description": "Generational(population=60, selection=Tournament(size=2, disjoint=False), crossover=BLX(alpha=0.5), crossover_rate=0.6, mutation=BGA(rate=0.125, per=''gene'', reach=0.1), elitism=False)", "budget": null, "accuracy": null, "floor": null}, {"name": "SteadyStateNAM", "fingerprint": "120a8f07bba7ccd76e3d15009bef9a7b99138bd22ba80200a79d0de2eb368f96", "description": "SteadyStateNAM(population=60, selection=NAM(candidates=3), crossover=BLX(alpha=0.5), mutation=BGA(rate=0.125, per=''gene'', reach=0.1), replacement=ReplaceWorst())", "budget": null, "accuracy": null, "floor": null}, {"name": "SteadyStateWAMS", "fingerprint": "d5116018102941b658472af438cbef377515357ee70ec889cd42af92f6fc58c8", "description": "SteadyStateWAMS(population=60, selection=Tournament(size=3, disjoint=True), crossover=BLX(alpha=0.5), mutation=BGA(rate=0.125, per=''gene'', reach=0.1), replacement=WAMS(groups=6, size=9))", "budget": null, "accuracy": null, "floor": null}], "problems": [{"name": "F1", "fingerprint": "79647de16abb246eac007102541d6569c2113371f8e30c0d113df5b3c6a6e25f", "description": "CEC 2005 F1 in 2 variables", "budget": 100, "accuracy": 1e-06, "floor": 1e-08}], "runs": 1, "seed": 1, "analysis": {"maximize": false, "indicators": ["hypervolume", "igd_plus"], "ref": {}, "reference_set": {}, "alpha": 0.05, "control": null, "aggregate": "mean"}}');
INSERT INTO "plans" VALUES(2,'{"algorithms": [{"name": "steps", "fingerprint": "e577173a856897420e3d76c88de51e0e1bc77685b726fd1d6ce3dd8ad78f5f5a", "description": "steps", "budget": null, "accuracy": null, "floor": null}, {"name": "broken", "fingerprint": "18ce5753701da633f7fec2e748b562910b6ec200a7e9974e73da8204aad41e8d", "description": "broken", "budget": null, "accuracy": null, "floor": null}], "problems": [{"name": "p", "fingerprint": "e9425047be798866000ea34de06598dc87f420b1dabe07c4409e66ed0d4aacbe", "description": "''p''", "budget": null, "accuracy": null, "floor": null}], "runs": 2, "seed": 1, "analysis": {"maximize": false, "indicators": ["hypervolume", "igd_plus"], "ref": {"p": 2.5}, "reference_set": {}, "alpha": 0.05, "control": null, "aggregate": "mean"}}');
CREATE TABLE runs (
        id INTEGER PRIMARY KEY, setting TEXT NOT NULL,
        algorithm TEXT NOT NULL, problem TEXT NOT NULL, number INTEGER NOT NULL,
        seed INTEGER NOT NULL, seconds REAL NOT NULL, evaluations INTEGER, value REAL,
        evaluations_to_accuracy INTEGER, failure TEXT, version TEXT NOT NULL,
        x BLOB, history_evaluations BLOB, history_best BLOB,
        UNIQUE (setting, number));
INSERT INTO "runs" VALUES(1,'ccae6e0f00865f6cb712516b01fdbbee','CHC','F1',1,574631313,2.55120000474562402814e-04,100,2.38194306757386726754e+02,NULL,NULL,'0.1.0',X'5432EE8A3F443DC0BCB4FBFB6B974740',X'010000000000000007000000000000001400000000000000',X'7B3AE47D267BA740B4C6B2F4A7EBA340C50BCEC237C66D40');
INSERT INTO "runs" VALUES(2,'c9712554649af8a0a2cfb47496b00e33','Generational','F1',1,1096559587,1.17415000204346142709e-04,100,1.4629391227787735374e+02,NULL,NULL,'0.1.0',X'C3F20CBFD72546C0C09EA35FEB7A5140',X'0100000000000000020000000000000003000000000000000700000000000000130000000000000016000000000000002D00000000000000',X'3AB310B3BC99DB40F01A4ABABB68C340E0079E7A2CE3B5401BE75539BC979140D690EFF3A36E8840A2DEF612D99C864009ACB8BA67496240');
INSERT INTO "runs" VALUES(3,'15a58f1dd83c103064f2e9fc14670f50','SteadyStateWAMS','F1',1,529787426,8.85620002009091e-05,100,8.0653317233288518654e+01,NULL,NULL,'0.1.0',X'14D8AA7B4A9446C00883BF47E06D5040',X'01000000000000000200000000000000090000000000000040000000000000005700000000000000',X'05E2BD030C04E140EFC1C9EBD91E8F40FAEB62E91DB36E40122954D708BD6340CBB815F3CF295440');
INSERT INTO "runs" VALUES(4,'ef8ee04d5a45e689ef081adfb5966f25','SteadyStateNAM','F1',1,957553125,9.39673000175389461219e-04,100,2.81005922813893036513e+01,NULL,NULL,'0.1.0',X'16E10C8C255A43C05C2754B221D14A40',X'010000000000000002000000000000001800000000000000',X'6F775A062BB0A040F7AD0B6734A57C400ECC6E6AC0193C40');
INSERT INTO "runs" VALUES(5,'c5c977bfdd9ae6cffffc3b3e6a4a31ea','steps','p',1,1232725046,9.71000190475024282932e-07,NULL,NULL,NULL,NULL,'0.1.0',NULL,NULL,NULL);
INSERT INTO "runs" VALUES(6,'a6d1205ab84e6c1ea57e9d44838b6c51','broken','p',1,1084959200,1.57199974637478590011e-06,NULL,NULL,NULL,'ZeroDivisionError: division by zero','0.1.0',NULL,NULL,NULL);
INSERT INTO "runs" VALUES(7,'c5c977bfdd9ae6cffffc3b3e6a4a31ea','steps','p',2,221109119,7.72000021243002265691e-07,NULL,NULL,NULL,NULL,'0.1.0',NULL,NULL,NULL);
INSERT INTO "runs" VALUES(8,'a6d1205ab84e6c1ea57e9d44838b6c51','broken','p',2,94054472,1.56199985212879255414e-06,NULL,NULL,NULL,'ZeroDivisionError: division by zero','0.1.0',NULL,NULL,NULL);
CREATE INDEX fronts_by_run ON fronts (run);
COMMIT;
