# What names and noun phrases commonly are, as words that fill "X is a ___".
#
# A key lists the names that a family or a class goes by. A user's type with one of those words takes the
# family or class over, with its words; the narrower claim wins. What nobody claims means "none of these".
person people human individual:
  "": man woman boy girl guy lady kid friend father mother son brother wife hero character Christian
      legend leader member lawyer doctor teacher businessman soldier officer priest victim veteran
      genius liar professional
  politician statesman: Democrat Republican senator president minister governor candidate king
  writer author: poet novelist journalist playwright critic reporter
  researcher scientist academic: professor physicist mathematician philosopher engineer historian student
  athlete player sportsperson: footballer champion coach pitcher midfielder striker rookie
  musician singer: rapper composer guitarist
  actor actress: comedian celebrity
  artist painter: photographer designer director
location place loc gpe:
  "": area destination
  country nation: republic kingdom democracy empire
  city town: village capital suburb neighborhood municipality port
  region province: state county district territory island continent peninsula
  river: lake sea ocean
  mountain: valley desert volcano
  facility building: airport stadium street park church museum bridge station castle
organization organisation org institution:
  "": association foundation charity nonprofit union council committee alliance
  company corporation firm business: brand manufacturer bank subsidiary startup retailer airline
      restaurant store
  team club: franchise
  party: coalition
  agency: department ministry government army court
  university college: school institute
  band group: gang duo
  publication magazine newspaper: journal publisher channel
product:
  "": toy drink
  software app: program platform website browser library
  device: phone smartphone computer console camera robot
  vehicle: car ship aircraft spacecraft
  weapon: missile rifle
work artwork:
  "": classic masterpiece sequel painting
  book novel: story trilogy memoir
  poem: play essay
  film movie: documentary comedy
  song: album opera
  show: series sitcom anime
  game: ""
event:
  "": ceremony holiday celebration scandal crisis revolution movement
  war battle: conflict
  festival: concert
  competition tournament: championship race league
  conference: meeting summit convention
  election: referendum vote
  storm hurricane: disaster
miscellaneous misc:
  nationality ethnicity: minority culture tribe
  language: dialect word
  religion: ideology god
  award prize: medal honor
  law treaty: bill agreement policy
  disease illness: virus disorder
  currency: unit
  animal species: dog bird horse plant
  food: dish
  planet: star
  title: job position rank
thing:
  "": problem mistake joke fact question lie name term concept process result example way
      system part idea mess issue factor type form tool success
  date day time year: month week period
  number numeral cardinal quantity amount money price percent percentage: digit count sum
  ordinal: first second third
