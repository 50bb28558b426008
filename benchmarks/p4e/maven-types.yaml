# 32 of the paper's 45 types. Six verbalizers are those of its table 5. The others, and the descriptions
# that stand in for FrameNet's, were written by a model from the types' names.
events:
  Adducing: {words: [cite], description: "Someone cites a thing in support of a claim."}
  Award: {words: [award], description: "Someone is given a prize or an honour."}
  Bearing_arms: {words: [armed], description: "Someone carries or draws a weapon."}
  Carry_goods: {words: [carry], description: "A vehicle or a seller carries goods."}
  Commerce_buy: {words: [purchase], description: "A buyer gets goods for money."}
  Commerce_pay: {words: [pay], description: "Someone hands over money that is owed."}
  Containing: {words: [contain], description: "A container or a place has something inside it."}
  Cost: {words: [cost], description: "Something has a price or causes an expense."}
  Create_artwork: {words: [draw], description: "An artist makes a picture or another work."}
  Cure: {words: [treatment], description: "A patient is treated for an illness or an injury."}
  Exchange: {words: [exchange], description: "Two parties each give something to the other."}
  Expend_resource: {words: [spend], description: "Time, money or supplies are used up."}
  Filling: {words: [fill], description: "A space is filled or a surface is covered."}
  Having_or_lacking_access: {words: [access], description: "A place can or cannot be reached."}
  Hiding_objects: {words: [hide], description: "Something is put out of sight."}
  Imposing_obligation: {words: [require], description: "Someone is placed under a duty."}
  Kidnapping: {words: [kidnapping], description: "A person is carried off and held by force."}
  Lighting: {words: [light], description: "Something gives off light or is lit."}
  Limiting: {words: [limit], description: "Something is kept within bounds."}
  Patrolling: {words: [patrol], description: "Guards move through an area to keep it safe."}
  Prison: {words: [prison], description: "Someone is locked up as a prisoner."}
  Ratification: {words: [ratification], description: "A treaty or a law is formally approved."}
  Reforming_a_system: {words: [reform], description: "An institution is changed in order to improve it."}
  Research: {words: [research], description: "Someone studies a question in order to answer it."}
  Reveal_secret: {words: [reveal], description: "Something that was kept secret is made known."}
  Revenge: {words: [revenge], description: "Someone harms another in return for a wrong."}
  Rewards_and_punishments: {words: [punishment], description: "Someone is rewarded or punished for a deed."}
  Rite: {words: [ritual], description: "People perform a religious ceremony."}
  Robbery: {words: [robbery], description: "Goods are taken from someone by force."}
  Submitting_documents: {words: [submit], description: "Papers are handed to an authority."}
  Wearing: {words: [wear], description: "Someone has clothes on."}
  Writing: {words: [write], description: "An author makes a text."}
