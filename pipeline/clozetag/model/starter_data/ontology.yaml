events:
  attack:
    words: [attack, assault, bombing, shooting]
    description: Someone uses violence against people or a place.
    keywords: [attack, attacks, attacked, attacking, assault, assaults, assaulted, bombed, bombing, bombings,
      bombarded, bombardment, shelled, shelling, shot, shooting, shootings, stabbed, stabbing, ambush, ambushed,
      airstrike, airstrikes, invaded, invasion, gunfire, clashed, clashes, raid, raids, raided, stormed, offensive]
  death:
    words: [death, killing, murder]
    description: A person dies or is killed.
    keywords: [die, dies, died, dying, death, deaths, dead, kill, kills, killed, killing, killings, murder, murders,
      murdered, assassinated, assassination, drowned, perished, slain, fatalities, massacre, massacred]
  injury:
    words: [injury, wound, harm]
    description: A person is physically hurt.
    keywords: [injure, injures, injured, injuring, injury, injuries, wounded, wounding, wounds, hurt, maimed,
      hospitalized, hospitalised, fractured, sprained]
  arrest:
    words: [arrest, detention, custody]
    description: The authorities take a person into custody or put them in prison.
    keywords: [arrest, arrests, arrested, arresting, detain, detains, detained, detaining, detention, apprehended,
      jailed, imprisoned, incarcerated]
  election:
    words: [election, vote, ballot]
    description: Voters choose who will hold an office.
    keywords: [election, elections, elect, elects, elected, electing, reelected, reelection, runoff, primaries,
      referendum, caucuses]
  protest:
    words: [protest, demonstration, rally]
    description: People gather or stop work to oppose or demand something.
    keywords: [protest, protests, protested, protesting, demonstration, demonstrations, rally, rallies, marched,
      riot, riots, rioted, rioting, walkout, picketed, picketing]
  acquisition:
    words: [acquisition, takeover, merger, purchase]
    description: One company buys another or merges with it.
    keywords: [acquire, acquires, acquired, acquiring, acquisition, acquisitions, takeover, takeovers, buyout,
      merge, merges, merged, merger, mergers, buy, buys, bought, purchased]
  resignation:
    words: [resignation, retirement, dismissal]
    description: A person leaves a job or an office, or is removed from it.
    keywords: [resign, resigns, resigned, resigning, resignation, resignations, quit, quits, retire, retires, retired,
      retirement, sacked, ousted, fired, dismissed, abdicated]
  appointment:
    words: [appointment, hiring, nomination]
    description: A person is given a job or an office.
    keywords: [appoint, appoints, appointed, appointing, appointment, reappointed, hire, hires, hired, hiring,
      nominated, promoted, recruited, inaugurated]
  disaster:
    words: [disaster, earthquake, flood, storm]
    description: An earthquake, flood, storm, wildfire or other force of nature does harm.
    keywords: [earthquake, earthquakes, quake, flood, floods, flooded, flooding, wildfire, wildfires, bushfires,
      hurricane, typhoon, cyclone, tornado, tornadoes, tsunami, landslide, landslides, mudslide, avalanche,
      eruption, drought, blizzard]
  accident:
    words: [accident, crash, collision]
    description: A vehicle, ship or aircraft crashes, or a structure fails.
    keywords: [accident, accidents, crash, crashes, crashed, collided, collides, collision, derailed, derailment,
      capsized, sank, overturned, shipwreck]
  lawsuit:
    words: [lawsuit, litigation, suit]
    description: Someone takes another party to a civil court.
    keywords: [sue, sues, sued, suing, lawsuit, lawsuits, litigation, countersued]
  meeting:
    words: [meeting, summit, talks]
    description: People come together to talk.
    keywords: [meet, meets, met, meeting, meetings, summit, talks, convened, negotiations, conferred]

entities:
  person:
    words: [person, man, woman, name]
    candidates: [proper_nouns]
  location:
    words: [location, city, country, place, region, town, state]
    candidates: [proper_nouns]
  organization:
    words: [organization, company, agency, party, team, group, institution]
    candidates: [proper_nouns]
  date:
    words: [date, day, year, month, time]
    candidates: [dates]
  ordinal:
    words: [ordinal, rank, number, position]
    candidates: [ordinals]
