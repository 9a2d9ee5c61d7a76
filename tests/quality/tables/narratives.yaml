# Model-labelled, for 60 narratives of the public set `osha-accidents`, by their ids. What is left out should be blank.
columns:
  - {name: date, type: date, question: "When did the accident happen?"}
  - {name: height, type: number, question: "How far did the worker fall?"}
  - {name: fatal, type: boolean, question: "Did a worker die?"}
  - {name: hospital, type: boolean, question: "Was anyone taken to hospital?"}
  - {name: employer, type: text, question: "Which company employed the worker?"}
  - {name: stay, type: duration, question: "How long was the worker in hospital?"}
files:
  "201407780": {date: 2006-12-04, fatal: true}
  "201147311": {date: 2005-10-03, hospital: true, stay: P1W}
  "201037645": {date: 2005-06-22, hospital: true, stay: P14D}
  "201042124": {date: 2005-02-14, fatal: true}
  "201572641": {fatal: true}
  "200642809": {fatal: true}
  "201066792": {date: 2003-10-15, fatal: true, employer: Siemers Engineering}
  "170241343": {date: 2002-12-02, fatal: true}
  "202250940": {date: 2002-11-12, hospital: true}
  "200782134": {date: 2001-07-24, fatal: true}
  "200351823": {fatal: true}
  "171059405": {hospital: true, height: 3}
  "201077229": {date: 2011-09-26, hospital: true}
  "202220810": {date: 2011-07-27, fatal: true, employer: Bowdoin Excavation LLC}
  "201639689": {date: 2010-10-20}
  "201773421": {date: 2009-07-24, fatal: true}
  "202476131": {date: 2009-07-23, hospital: true, employer: Sully-Miller Contracting Co}
  "200812766": {date: 2008-10-16, fatal: true}
  "200357218": {date: 2008-09-16, hospital: true}
  "202079711": {date: 2008-09-16, hospital: true}
  "202288916": {date: 2008-07-29, fatal: true}
  "202448510": {date: 2008-05-14, employer: Ddh Apple Valley Construction Inc}
  "202014569": {date: 2007-12-07, fatal: true, height: 6}
  "201881232": {date: 2007-08-22, fatal: true, hospital: true}
  "202461968": {date: 2007-04-06, fatal: true}
  "200075471": {date: 2013-09-03, fatal: true}
  "202654745": {date: 2013-08-13}
  "200981330": {date: 2013-08-05}
  "201122546": {hospital: true}
  "202471926": {date: 2012-05-15, hospital: true, stay: P17D, height: 6}
  "202560843": {date: 2009-12-01, fatal: true, employer: Viking Electric LLC}
  "200713238": {date: 2007-08-08, fatal: true}
  "200626505": {date: 2012-03-26, fatal: true}
  "201581097": {date: 2011-03-05, fatal: true}
  "200220333": {date: 2009-10-05, fatal: true}
  "202522934": {date: 2012-07-12, hospital: true, employer: Bay Cities Paving & Grading Inc.}
  "201354115": {date: 2010-10-25, fatal: true}
  "202625265": {date: 2010-08-11, fatal: true, height: 20, employer: Pioneer Contracting Company Incorporated}
  "200358547": {date: 2010-07-26, hospital: true, height: 15, employer: Brasfield & Gorrie}
  "200625507": {date: 2009-11-09, fatal: true}
  "202356853": {employer: Tracey's Lawn Care Inc.}
  "170830681": {hospital: true}
  "202509998": {date: 2013-08-21, hospital: true, height: 22, employer: Western Steel Erectors}
  "202561726": {date: 2013-06-19, fatal: true, hospital: true}
  "202658209": {date: 2013-06-13, hospital: true}
  "202675054": {date: 2013-06-13, hospital: true, stay: P4D}
  "202654752": {date: 2013-06-07, hospital: true, height: 15, employer: Carroll and Strong Builders Inc.}
  "201079639": {date: 2013-06-05, employer: Schuff Steel Company}
  "201498011": {date: 2013-04-02, height: 30}
  "200923563": {date: 2013-03-08, fatal: true, employer: MCM Carpentry}
  "202554952": {date: 2012-09-13, hospital: true, height: 18.5}
  "201106028": {hospital: true}
  "200776508": {date: 2011-09-23, fatal: true}
  "201489044": {date: 2006-08-11, hospital: true}
  "202345492": {date: 2005-08-27, fatal: true}
  "201104262": {date: 2003-07-23, hospital: true}
  "202588695": {date: 2013-07-16, hospital: true, employer: The Shutter Man}
  "201635984": {date: 2006-06-02, hospital: true, height: 6}
  "201167095": {date: 2005-07-22, hospital: true}
  "171011828": {hospital: true}
